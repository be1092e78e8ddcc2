#!/bin/sh
# usage: plugin.sh HOST PLUGIN
set -eu
host=$1 plugin=$2
folder=$(dirname "$plugin")
stock='MedianImageFilter 7' ours='VoxMedianImageFilter 7'
unset ITK_AUTOLOAD_PATH VOXFILT_FACTORY_LOG
export VOXFILT_BACKEND=cpu

# expect OUTPUT COMMAND...: it must succeed, and print that alone.
expect() {
  wanted=$(printf '%b' "$1")
  shift
  got=$("$@" 2>&1) || got="$got (status $?)"
  [ "$got" = "$wanted" ] || { printf '%s\nprinted:\n%s\nand not:\n%s\n' "$*" "$got" "$wanted" && exit 1; }
}

expect "$stock" "$host"
expect "$(basename "$plugin")" ls "$folder"

export ITK_AUTOLOAD_PATH="$folder"
expect "$ours" "$host"
expect "VoxMedianImageFilter: cpu: network\n$ours" env VOXFILT_FACTORY_LOG=1 "$host"
expect "$ours\n$ours\n$stock" "$host" unload
expect "$ours\n$ours" "$host" rehash
expect "$ours" env ITK_AUTOLOAD_PATH="$folder:$folder/." "$host"
expect declined "$host" foreign "$plugin"
