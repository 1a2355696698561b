#include "simulator/machine/Trace.h"

using namespace cslsim;

Trace::Trace(const std::string &file) : file(file), out(file, error) {
  if (error)
    fail({}, "cannot write the trace '" + file + "': " + error.message());
  json.emplace(out);
  json->arrayBegin();
}

void Trace::addName(StringRef kind, int64_t process, int64_t thread,
                    const std::string &name) {
  json->value(llvm::json::Object{{"ph", "M"},
                                 {"name", kind},
                                 {"pid", process},
                                 {"tid", thread},
                                 {"args", llvm::json::Object{{"name", name}}}});
}

void Trace::add(const Pe &pe, std::optional<uint8_t> microthread,
                const Twine &name, Location at, Time start) {
  if (!json)
    return;
  // Perfetto wants the ids of threads to differ across processes too.
  int64_t process = (int64_t{pe.y} * 1000 + pe.x + 1) * 10;
  int64_t thread = process + (microthread ? *microthread + 1 : 0);
  if (named.insert({process, -1}).second)
    addName("process_name", process, process, pe.name());
  if (named.insert({process, thread}).second)
    addName("thread_name", process, thread,
            microthread ? "microthread " + std::to_string(*microthread)
                        : "tasks");
  json->value(llvm::json::Object{
      {"ph", "X"},
      {"name", name.str()},
      {"pid", process},
      {"tid", thread},
      {"ts", start},
      {"dur", pe.clock - start},
      {"args", llvm::json::Object{{"source", llvm::json::fixUTF8(at.str())}}}});
}

std::error_code Trace::finish() {
  if (!json)
    return {};
  json->arrayEnd();
  json.reset();
  out.flush();
  std::error_code result = out.error();
  out.clear_error();
  return result;
}

void Trace::close() {
  if (std::error_code result = finish())
    fail({}, "cannot write the trace '" + file + "': " + result.message());
}
