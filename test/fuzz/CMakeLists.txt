set(root "${PROJECT_SOURCE_DIR}")

if(NOT VOXFILT_FUZZ)
  # Compiled and linted, so that they keep up with the code that they call.
  if(VOXFILT_BUILD_APPS AND NOT VOXFILT_CORE_ONLY)
    add_library(voxfilt_fuzz_targets OBJECT chain_steps.cxx lengths.cxx plans.cxx point_files.cxx text_kernels.cxx)
    voxfilt_compile_as_one(voxfilt_fuzz_targets)
    target_include_directories(voxfilt_fuzz_targets PRIVATE "${root}/apps" "${root}/src" "${root}/include")
  endif()
  return()
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT VOXFILT_SANITIZE OR NOT VOXFILT_CORE_ONLY)
  message(FATAL_ERROR "VOXFILT_FUZZ needs Clang, VOXFILT_SANITIZE and VOXFILT_CORE_ONLY; test/fuzz/run.sh sets them")
endif()
find_package(CLI11 REQUIRED)
find_library(VOXFILT_ICONV_LIBRARY iconv)

target_compile_options(voxfilt_core PRIVATE -fsanitize=fuzzer-no-link)
add_compile_options(-O1 -g1 ${voxfilt_sanitizers} -fsanitize=fuzzer-no-link -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories("${root}/apps" "${root}/src")

# These files also call the image readers, and so ITK, but only from functions that the linker drops.
set(parsers
  apps/jobs/arguments.cxx apps/cli/chain_steps.cxx apps/cli/flags.cxx
  apps/jobs/parameters.cxx src/io/common/image.cxx src/io/common/letters.cxx src/io/common/units.cxx
  src/io/text/markups_file.cxx src/io/text/point_columns.cxx src/io/text/points_file.cxx
  src/io/text/text_file.cxx src/io/text/text_matrix.cxx src/io/text/text_numbers.cxx src/io/text/text_table.cxx)
list(TRANSFORM parsers PREPEND "${root}/")
add_library(voxfilt_parsers STATIC ${parsers})
target_link_libraries(voxfilt_parsers PUBLIC voxfilt_core PRIVATE CLI11::CLI11
  $<$<BOOL:${VOXFILT_ICONV_LIBRARY}>:${VOXFILT_ICONV_LIBRARY}>)

function(voxfilt_fuzzer name function library)
  add_executable(fuzz_${name} ${name}.cxx entry.cxx)
  target_compile_definitions(fuzz_${name} PRIVATE FUZZ_TARGET=${function})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--gc-sections,-z,start-stop-gc)
endfunction()

voxfilt_fuzzer(chain_steps FuzzChainSteps voxfilt_parsers)
voxfilt_fuzzer(lengths FuzzLengths voxfilt_parsers)
voxfilt_fuzzer(plans FuzzPlans voxfilt_core)
voxfilt_fuzzer(point_files FuzzPointFiles voxfilt_parsers)
voxfilt_fuzzer(text_kernels FuzzTextKernels voxfilt_parsers)
# A caller in C may put any number in an enum.
target_compile_options(fuzz_plans PRIVATE -fno-sanitize=enum)
