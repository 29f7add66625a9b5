cmake_minimum_required(VERSION 3.13)
project(ZcashOmr CXX)

get_filename_component(PACKAGE "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
set(CORE "${PACKAGE}/libs/android/${ANDROID_ABI}/libzcash_omr_mobile.a")
if(NOT EXISTS "${CORE}")
  message(FATAL_ERROR "react-native-zcash-omr was packed without ${CORE}: run `npm run build:mobile`")
endif()

find_package(fbjni REQUIRED CONFIG)
find_package(ReactAndroid REQUIRED CONFIG)

add_library(zcashomr SHARED
  src/main/cpp/OnLoad.cpp
  "${PACKAGE}/cpp/ZcashOmrInstaller.cpp"
  "${PACKAGE}/generated/cpp/zcash_omr.cpp")
target_include_directories(zcashomr PRIVATE "${PACKAGE}/cpp" "${PACKAGE}/generated/cpp")
target_compile_features(zcashomr PRIVATE cxx_std_20)
target_compile_options(zcashomr PRIVATE -fexceptions -frtti)

# React Native's headers include folly's, which need the flags that React Native built them with.
target_compile_definitions(zcashomr PRIVATE
  FOLLY_NO_CONFIG=1 FOLLY_HAVE_CLOCK_GETTIME=1 FOLLY_USE_LIBCPP=1 FOLLY_CFG_NO_COROUTINES=1
  FOLLY_MOBILE=1 FOLLY_HAVE_RECVMMSG=1 FOLLY_HAVE_PTHREAD=1 FOLLY_HAVE_XSI_STRERROR_R=1)

# Android 15 needs 16 kB pages. Rust's symbols stay hidden from an app's other Rust libraries.
target_link_options(zcashomr PRIVATE
  -Wl,-z,max-page-size=16384 -Wl,--exclude-libs,libzcash_omr_mobile.a -Wl,--gc-sections)
target_link_libraries(zcashomr "${CORE}" fbjni::fbjni ReactAndroid::jsi ReactAndroid::reactnative log)
