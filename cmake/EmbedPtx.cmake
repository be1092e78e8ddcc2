# Turns a frame's PTX into a C string: cmake -DPTX=in -DNAME=symbol -DSOURCE=out -P EmbedPtx.cmake
file(READ "${PTX}" text)
# A frame needs nothing newer, and so loads with any driver from CUDA 12.0 on.
string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version 8.0" text "${text}")
# The blanks come as comments, since nvcc assembles what it writes.
string(REGEX REPLACE "1; // (VOX_BLANK_[0-9]+)" "\\1;" text "${text}")
string(REPLACE "// VOX_" "VOX_" text "${text}")
string(REGEX REPLACE "\\.minnctapersm 1" ".minnctapersm VOX_BLANK_0" text "${text}")
string(REGEX REPLACE "//[^\n]*" "" text "${text}")
string(HEX "${text}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE "${SOURCE}" "extern const char ${NAME}[];\nconst char ${NAME}[] = {${bytes}0};\n")
