# A project of its own that knows nothing of Voxfilt. plugin_ratios.py builds it.
cmake_minimum_required(VERSION 3.22)
project(StockFilters C CXX)

find_package(ITK REQUIRED COMPONENTS ITKBinaryMathematicalMorphology ITKConvolution ITKImageFeature
             ITKImageFilterBase ITKImageGradient ITKIOMeta ITKLabelVoting ITKSmoothing)
include(${ITK_USE_FILE})
add_executable(stock_filters stock_filters.cxx)
target_link_libraries(stock_filters PRIVATE ${ITK_LIBRARIES})
target_link_directories(stock_filters PRIVATE "${ITK_INSTALL_PREFIX}/lib")
