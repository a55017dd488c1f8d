# Sourced by the other scripts: installs tools under target/tools, once. Debian 12, x86-64.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/target/tools
mkdir -p "$tools"
export CARGO_INCREMENTAL=0 CARGO_TERM_PROGRESS_WHEN=never
export POCL_CACHE_DIR=$tools/pocl-cache STREAMEXECUTOR_CACHE_DIR=$tools/cuda-cache
arm_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
windows_packages=(wine64 wine gcc-mingw-w64-x86-64-win32)

# need_apt PACKAGE...
need_apt() {
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" = $# ] && return
  local root=
  [ "$(id -u)" = 0 ] || root=sudo
  $root apt-get update -qq
  $root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_pip FOLDER PACKAGE...
need_pip() {
  local folder=$tools/$1
  grep -qsxF "$*" "$folder/.complete" && return
  python3 -m pip install --quiet --root-user-action=ignore --upgrade --no-deps --target "$folder" "${@:2}"
  echo "$*" >"$folder/.complete"
}

# Unpacks a published crate into a folder of its name: need_crate NAME VERSION
need_crate() {
  local folder=$tools/$1-$2 archives
  [ -e "$folder/.complete" ] && return
  (cd / && cargo info --quiet "$1@$2" >/dev/null)
  archives=("${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"$1-$2.crate")
  tar -xzf "${archives[0]}" -C "$tools"
  touch "$folder/.complete"
}

# need_conda FOLDER [--no-deps] PACKAGE...
need_conda() {
  local folder=$tools/$1
  [ -e "$folder/.complete" ] && return
  command -v micromamba >/dev/null || { echo "this step needs micromamba on PATH" >&2; return 1; }
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "${@:2}" >/dev/null
  touch "$folder/.complete"
}

# Puts first on PATH a copy of the toolchain that has the standard library's source and Windows' build.
use_full_toolchain() {
  local version sysroot=$tools/sysroot
  version=$(rustc -V | cut -d' ' -f2)
  need_conda rust --no-deps "rust-src=$version" "rust-std-x86_64-pc-windows-msvc=$version"
  if [ ! -e "$sysroot/.complete" ]; then
    rm -rf "$sysroot"
    mkdir "$sysroot"
    cp -a "$(rustc --print sysroot)"/{bin,lib} "$sysroot"
    cp -a "$tools"/rust/lib/rustlib/{src,x86_64-pc-windows-msvc} "$sysroot/lib/rustlib"
    touch "$sysroot/.complete"
  fi
  export PATH=$sysroot/bin:$PATH
}

# Makes the OpenCL loader see one driver alone: use_opencl NAME LIBRARY
use_opencl() {
  mkdir -p "$tools/icd/$1"
  # In one step, because another sequence of checks may be reading it.
  echo "$2" >"$tools/icd/$1.$BASHPID"
  mv "$tools/icd/$1.$BASHPID" "$tools/icd/$1/$1.icd"
  export OCL_ICD_VENDORS=$tools/icd/$1
}

use_pocl() {
  need_apt pocl-opencl-icd ocl-icd-libopencl1
  use_opencl pocl "$(cat /etc/OpenCL/vendors/pocl.icd)"
}

use_new_pocl() {
  use_opencl new-pocl "$(cat "$tools/new-pocl/etc/OpenCL/vendors/pocl.icd")"
}

use_rusticl() {
  use_opencl rusticl "$(cat /etc/OpenCL/vendors/rusticl.icd)"
  export RUSTICL_ENABLE=llvmpipe LP_NATIVE_VECTOR_WIDTH=128
}

use_oclgrind() {
  use_opencl oclgrind /usr/lib/oclgrind/liboclgrind-rt-icd.so
}
