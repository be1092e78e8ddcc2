#!/bin/sh
# usage: unfit_nvcc.sh CMAKE [CMAKE_ARGUMENT...]
# Configures the C library with stand-ins for nvccs that cannot build the CUDA back end.
set -eux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset CUDACXX
mkdir -p cuda/bin cuda/nvvm/libdevice
PATH=$work/cuda/bin:$PATH
set -- "$@" -B build -DVOXFILT_CORE_ONLY=ON -DBUILD_TESTING=OFF

# make_nvcc VERSION COMPLAINT
make_nvcc() {
  cat >cuda/bin/nvcc <<END
#!/bin/sh
[ "\$1" != --version ] || exec echo "nvcc: NVIDIA (R) Cuda compiler driver, release $1, V$1.0"
echo "$2" >&2
exit 1
END
  chmod +x cuda/bin/nvcc
}

# expect CAUSE COMMAND...: it succeeds, and tells the cause both now and to the library.
expect() {
  cause=$1
  shift
  "$@" >log 2>&1
  tr -s ' \n' ' ' <log | grep "only the CPU back end is built.*$cause"
  grep "VOX_WHY_NO_CUDA=.*$cause" build/compile_commands.json
}

make_nvcc 12.0 unused
expect 'version 12.0, and 12.1 or later' "$@"
make_nvcc 12.4 'host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 13 are not supported!'
expect 'unsupported GNU version' "$@"
make_nvcc 14.0 "nvcc fatal   : Unsupported gpu architecture 'compute_75'"
expect 'Unsupported gpu architecture' "$@"

if "$@" -DVOXFILT_CUDA=ON >log 2>&1; then
  exit 1
fi
grep 'VOXFILT_CUDA is on' log
