// Runs a script on JavaScriptCore through React Native's JSI. The global `host` gives it the
// little that js/platform.mjs needs in order to look like a phone.

#include <jsc/JSCRuntime.h>

#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include "ZcashOmrInstaller.h"
#include "event_loop.h"
#include "loopback.h"
#include "thread_gate.h"

namespace {

using Arguments = const jsi::Value *;

struct Bytes : jsi::MutableBuffer {
  explicit Bytes(std::string content) : content(std::move(content)) {}
  size_t size() const override { return content.size(); }
  uint8_t *data() override { return reinterpret_cast<uint8_t *>(content.data()); }
  std::string content;
};

jsi::ArrayBuffer arrayBuffer(jsi::Runtime &runtime, std::string content) {
  return jsi::ArrayBuffer(runtime, std::make_shared<Bytes>(std::move(content)));
}

/// Calls back with the response, or with the text of an error.
void exchangeAsync(std::shared_ptr<EventLoop> loop, int callback, uint16_t port, std::string request) {
  std::thread([=] {
    try {
      loop->invokeAsync([=, response = exchange(port, request)](jsi::Runtime &runtime) {
        loop->take(callback)->call(runtime, arrayBuffer(runtime, response));
      });
    } catch (const std::system_error &error) {
      loop->invokeAsync([=, message = std::string(error.what())](jsi::Runtime &runtime) {
        loop->take(callback)->call(runtime, message);
      });
    }
  }).detach();
}

jsi::Object hostObject(jsi::Runtime &rt, std::shared_ptr<EventLoop> loop) {
  jsi::Object host(rt);
  auto define = [&](const char *name, size_t arity, auto body) {
    auto call = [=](jsi::Runtime &rt, const jsi::Value &, Arguments args, size_t count) -> jsi::Value {
      if (count != arity) throw jsi::JSError(rt, std::string("wrong arguments to host.") + name);
      if constexpr (std::is_void_v<decltype(body(args))>) return body(args), jsi::Value();
      else return body(args);
    };
    auto id = jsi::PropNameID::forAscii(rt, name);
    host.setProperty(rt, id, jsi::Function::createFromHostFunction(rt, id, arity, call));
  };

  define("print", 1, [&rt](Arguments args) { std::cout << args[0].asString(rt).utf8(rt) << std::endl; });
  define("exit", 1, [](Arguments args) { std::_Exit(args[0].asNumber()); });
  define("utf8", 1, [&rt](Arguments args) { return arrayBuffer(rt, args[0].asString(rt).utf8(rt)); });
  define("installBindings", 0, [&rt, loop](Arguments) { zcash_omr::install(rt, loop); });

  define("now", 0, [](Arguments) {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
  });
  define("setTimer", 2, [&rt, loop](Arguments args) {
    int id = loop->hold(args[0].asObject(rt).asFunction(rt));
    loop->schedule(id, std::chrono::milliseconds(static_cast<int64_t>(args[1].asNumber())));
    return id;
  });
  define("clearTimer", 1, [loop](Arguments args) { loop->take(args[0].asNumber()); });

  define("exchange", 3, [&rt, loop](Arguments args) {
    auto request = args[1].asObject(rt).getArrayBuffer(rt);
    exchangeAsync(loop, loop->hold(args[2].asObject(rt).asFunction(rt)), args[0].asNumber(),
                  std::string(reinterpret_cast<char *>(request.data(rt)), request.size(rt)));
  });

  using thread_gate::Mode;
  define("allowThreads", 0, [](Arguments) { thread_gate::set(Mode::Open); });
  define("holdThreads", 0, [](Arguments) { thread_gate::set(Mode::Hold); });
  define("refuseThreads", 0, [](Arguments) { thread_gate::set(Mode::Refuse); });
  define("heldThreads", 0, [](Arguments) { return thread_gate::held(); });
  define("releaseThreads", 0, [](Arguments) { thread_gate::release(); });
  return host;
}

} // namespace

int main(int count, char **arguments) {
  std::stringstream script;
  if (count != 2 || !(script << std::ifstream(arguments[1]).rdbuf())) {
    std::cerr << "usage: jsi-host SCRIPT" << std::endl;
    return 2;
  }
  auto runtime = facebook::jsc::makeJSCRuntime();
  auto loop = std::make_shared<EventLoop>();
  try {
    runtime->global().setProperty(*runtime, "host", hostObject(*runtime, loop));
    runtime->evaluateJavaScript(std::make_shared<jsi::StringBuffer>(script.str()), arguments[1]);
    loop->run(*runtime);
    std::cerr << "the script waits for something that cannot happen" << std::endl;
  } catch (const std::exception &error) {
    std::cerr << error.what() << std::endl;
  }
  // Other threads may still use the loop, so nothing is destroyed.
  std::_Exit(1);
}
