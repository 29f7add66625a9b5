# Builds the host into $(OUT), linked to the Rust library in $(BIN). Run it from this folder.

BIN ?= ../../target/debug
OUT ?= $(BIN)/../jsi-host
MOBILE := ../../mobile
REACT := $(MOBILE)/node_modules/react-native/ReactCommon
ENGINE := javascriptcoregtk-4.1

VPATH := cpp $(MOBILE)/cpp $(MOBILE)/generated/cpp $(REACT)/jsi/jsi
OBJECTS := $(patsubst %,$(OUT)/%.o,zcash_omr JSCRuntime jsi ZcashOmrInstaller main event_loop loopback thread_gate)
CXXFLAGS := -std=c++20 -MMD -MP -I$(MOBILE)/cpp -I$(MOBILE)/generated/cpp \
  $(addprefix -isystem $(REACT)/,. callinvoker jsc jsi) $(shell pkg-config --cflags $(ENGINE))

$(OUT)/jsi-host: $(OBJECTS) $(wildcard $(BIN)/libzcash_omr_mobile.*)
	$(CXX) -o $@ $(OBJECTS) -L$(BIN) -Wl,-rpath,$(abspath $(BIN)) -lzcash_omr_mobile $(shell pkg-config --libs $(ENGINE))

$(OUT)/%.o: %.cpp | $(OUT)
	$(CXX) $(CXXFLAGS) -c -o $@ $<

$(OUT)/JSCRuntime.o: $(REACT)/jsc/JSCRuntime.cpp cpp/JSCRuntime.patch | $(OUT)
	patch --quiet --output $(@:.o=.cpp) $< cpp/JSCRuntime.patch
	$(CXX) $(CXXFLAGS) -c -o $@ $(@:.o=.cpp)

$(OUT):
	mkdir -p $@

-include $(OBJECTS:.o=.d)
