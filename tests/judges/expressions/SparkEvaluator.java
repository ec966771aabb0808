import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InterpretedProjection;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.internal.SessionState;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;
import scala.collection.immutable.Seq;

/** Has Spark analyse and optimise an expression, then runs it on single rows, which takes no job. */
public final class SparkEvaluator {
  private final SparkSession spark;
  private final LogicalPlan table;
  private final InternalRow[] rows;

  /** {@code view} must not be a local relation, which the optimiser would evaluate as a whole. */
  public SparkEvaluator(SparkSession spark, String view) {
    this.spark = spark;
    this.table = spark.table(view).queryExecution().optimizedPlan();
    this.rows = spark.table(view).queryExecution().executedPlan().executeCollect();
  }

  /**
   * Returns lines: the expression's type, then for each of the rows numbered in
   * {@code wanted} "null", "error CLASS" or "value" and its text in hexadecimal. One that
   * fails as a whole gives one line, its error.
   */
  public String evaluate(String expression, String wanted) {
    SparkSession.setActiveSession(spark);
    LogicalPlan plan;
    try {
      plan = compile(expression);
    } catch (Exception | AssertionError error) {
      return describe(error);
    }
    DataType type = plan.output().head().dataType();
    List<String> lines = new ArrayList<>(List.of(type.catalogString()));
    for (String number : wanted.split(" ")) {
      try {
        lines.add(show(run(plan, rows[Integer.parseInt(number)]).get(0, type), type));
      } catch (Exception | AssertionError error) {
        lines.add(describe(error));
      }
    }
    return String.join("\n", lines);
  }

  private LogicalPlan compile(String expression) throws Exception {
    SessionState state = spark.sessionState();
    Project select = (Project) state.sqlParser().parsePlan("SELECT " + expression + " AS v");
    LogicalPlan plan = expression.contains("c_") ? new Project(select.projectList(), table) : select;
    plan = state.analyzer().execute(plan);
    state.analyzer().checkAnalysis(plan);
    return state.optimizer().execute(plan);
  }

  @SuppressWarnings("unchecked")
  private static InternalRow run(LogicalPlan plan, InternalRow row) {
    if (!(plan instanceof Project project)) return row;
    Seq<Expression> columns = (Seq<Expression>) (Seq<?>) project.projectList();
    return new InterpretedProjection(columns, project.child().output())
        .apply(run(project.child(), row));
  }

  private String show(Object value, DataType type) {
    if (value == null) return "null";
    if (type.equals(DataTypes.BinaryType)) {
      value = UTF8String.fromString(HexFormat.of().withUpperCase().formatHex((byte[]) value));
    } else {
      DataType shown = type.equals(DataTypes.TimestampType) ? DataTypes.LongType : type;
      Option<String> zone = Option.apply(spark.conf().get("spark.sql.session.timeZone"));
      value = new Cast(new Literal(value, shown), DataTypes.StringType, zone).eval(null);
    }
    return "value " + HexFormat.of().formatHex(((UTF8String) value).getBytes());
  }

  private static String describe(Throwable error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      String name = cause instanceof SparkThrowable coded ? coded.getCondition() : null;
      if (name != null && !name.startsWith("_LEGACY") && !name.startsWith("INTERNAL_ERROR")) {
        return "error " + name.split("\\.")[0];
      }
    }
    return "error ANY";
  }
}
