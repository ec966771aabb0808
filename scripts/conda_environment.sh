#!/usr/bin/env bash
# Usage: conda_environment.sh PREFIX FILE, from the project's root.
#
# Makes PREFIX the conda environment that FILE lists, unless it was made from the same text.
# A PREFIX that is a symbolic link belongs to another checkout, and is used as it is.
set -euo pipefail

prefix=$PWD/$1
file=$2
stamp=$prefix/.made-from.yml

if [[ -L $prefix ]] || cmp -s "$file" "$stamp"; then exit 0; fi

platform() {
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64") echo linux-64 ;;
    "Linux aarch64") echo linux-aarch64 ;;
    *)
      echo "No micromamba is known for $(uname -sm). Install conda, then try again." >&2
      return 1
      ;;
  esac
}

fetch() {
  if command -v curl >/dev/null; then curl -fsSL "$1"; else wget -qO- "$1"; fi
}

download_micromamba() {
  local releases=https://github.com/mamba-org/micromamba-releases/releases/latest/download
  local url checksum
  url=${FIRTH_MICROMAMBA_RELEASE:-$releases}/micromamba-$(platform)
  echo "Downloading $url" >&2
  mkdir -p .tools
  fetch "$url" >.tools/micromamba.part
  checksum=$(fetch "$url.sha256")
  sha256sum --check --quiet <<<"${checksum%% *}  .tools/micromamba.part"
  chmod +x .tools/micromamba.part
  mv .tools/micromamba.part .tools/micromamba
}

if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
  [[ -x .tools/micromamba ]] || download_micromamba
  tool=$PWD/.tools/micromamba
  export MAMBA_ROOT_PREFIX=$PWD/.tools/mamba
fi

echo "Installing the packages of $file in $1" >&2
# Without a stamp, whatever is there was left by an interrupted run.
if [[ -f $stamp ]]; then action=update; else action=create && rm -rf "$prefix"; fi
case "$(basename "$tool") $action" in
  "micromamba create") "$tool" create --yes --quiet --prefix "$prefix" --file "$file" ;;
  "micromamba update") "$tool" install --yes --quiet --prefix "$prefix" --file "$file" ;;
  *) CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$tool" env "$action" --quiet --prefix "$prefix" --file "$file" ;;
esac
cp "$file" "$stamp"
