firth_layer(txn ABOVE write)
