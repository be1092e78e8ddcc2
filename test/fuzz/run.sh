#!/usr/bin/env bash
# usage: test/fuzz/run.sh TARGET [SECONDS [LIBFUZZER_FLAG...]]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
build=$root/build-fuzz
target=${1:?name one of chain_steps, lengths, plans, point_files and text_kernels}

CC=clang CXX=clang++ cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DVOXFILT_FUZZ=ON \
  -DVOXFILT_SANITIZE=ON -DVOXFILT_CORE_ONLY=ON -DVOXFILT_CUDA=OFF -DCMAKE_PREFIX_PATH="$root/.deps/conda"
cmake --build "$build" --target "fuzz_$target"

# The corpus is kept, so a run goes on from the last. Each line of a .seeds file is one input, with escapes.
corpus=$build/corpus/$target
mkdir -p "$corpus"
if [ -e "$here/$target.seeds" ]; then
  count=0
  while IFS= read -r seed; do
    count=$((count + 1))
    printf %b "$seed" >"$corpus/seed-$count"
  done <"$here/$target.seeds"
fi
exec "$build/bin/fuzz_$target" -max_total_time="${2:-600}" -timeout=10 -print_final_stats=1 \
  -artifact_prefix="$build/$target-" "${@:3}" "$corpus"
