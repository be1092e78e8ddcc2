# Fails unless the README holds each example, whole and unchanged, in a fence.

file(READ "${SOURCE_DIR}/README.md" readme)
file(GLOB examples "${SOURCE_DIR}/examples/*.c" "${SOURCE_DIR}/examples/*.cxx")
if(NOT examples)
  message(FATAL_ERROR "There are no examples in ${SOURCE_DIR}/examples")
endif()

foreach(example IN LISTS examples)
  file(READ "${example}" code)
  set(language cpp)
  if(example MATCHES "\\.c$")
    set(language c)
  endif()
  string(FIND "${readme}" "```${language}\n${code}```" position)
  if(position EQUAL -1)
    message(SEND_ERROR "README.md has no ```${language} fence that equals ${example}")
  endif()
endforeach()
