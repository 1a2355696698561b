// The simulator as a Python module. The package `cerebras` beside it wraps it
// in the interface of the SDK's runtime.
#include "simulator/Simulator.h"

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

using namespace cslsim;
namespace py = pybind11;

namespace {

struct SimulatorError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Words = py::array_t<uint32_t, py::array::c_style>;
using Area = std::array<int64_t, 4>;

} // namespace

static void check(llvm::Error error) {
  if (error)
    throw SimulatorError(llvm::toString(std::move(error)));
}

template <typename T> static T take(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

static Rectangle rectangle(Area area) {
  return {area[0], area[1], area[2], area[3]};
}

static llvm::ArrayRef<uint32_t> source(const Words &words) {
  return {words.data(), static_cast<size_t>(words.size())};
}

static llvm::MutableArrayRef<uint32_t> destination(Words &words) {
  return {words.mutable_data(), static_cast<size_t>(words.size())};
}

static ElementSize sizeOf(bool isHalf) {
  return isHalf ? ElementSize::Bits16 : ElementSize::Bits32;
}

static Program compile(const std::vector<std::string> &flags,
                       const std::string &sdk,
                       std::map<std::string, std::string> sources) {
  CompileOptions options{.sdk = sdk == "1.4" ? SdkRelease::V1_4
                                             : SdkRelease::V2_10,
                         .files = std::move(sources)};
  std::string layout = take(parseCompilerFlags(flags, options));
  return take(Program::compile(layout, options));
}

static Simulator load(const Program &program) {
  RunOptions options = take(RunOptions::fromEnvironment());
  options.allowsUnread = true;
  // Python handles Ctrl-C only when it is asked to check for signals.
  options.progress = [show = options.progress](const Progress &progress) {
    if (PyErr_CheckSignals() != 0)
      throw py::error_already_set();
    if (show)
      show(progress);
  };
  return take(Simulator::load(program, std::move(options)));
}

PYBIND11_MODULE(csl_sim, module) {
  py::register_exception<SimulatorError>(module, "SimulatorError",
                                         PyExc_RuntimeError);
  py::class_<Program>(module, "Program")
      .def(py::init(&compile))
      .def("exported_names", &Program::exportedNames)
      .def("fabric_offsets",
           [](const Program &program) {
             Size offsets = program.fabricOffsets();
             return std::pair(offsets.width, offsets.height);
           })
      .def("parameter_types",
           [](const Program &program, const std::string &function) {
             return take(program.parameterTypes(function));
           })
      .def("warnings",
           [](const Program &program) { return program.warnings().vec(); });

  py::class_<Simulator>(module, "Simulator")
      .def(py::init(&load))
      .def("copy_to_device",
           [](Simulator &self, const std::string &symbol, Area area,
              const Words &words, bool isHalf) {
             check(self.copyToDevice(symbol, rectangle(area), source(words),
                                     sizeOf(isHalf)));
           })
      .def("copy_from_device",
           [](Simulator &self, const std::string &symbol, Area area,
              Words words, bool isHalf) {
             check(self.copyFromDevice(symbol, rectangle(area),
                                       destination(words), sizeOf(isHalf)));
           })
      .def("stream_to_device",
           [](Simulator &self, int64_t color, Area area, const Words &words) {
             check(self.streamToDevice(color, rectangle(area), source(words)));
           })
      .def("stream_from_device",
           [](Simulator &self, int64_t color, Area area, Words words) {
             check(self.streamFromDevice(color, rectangle(area),
                                         destination(words)));
           })
      .def("launch",
           [](Simulator &self, const std::string &function,
              const std::vector<uint32_t> &arguments) {
             return take(self.launch(function, arguments)).cycles;
           })
      .def("read_symbol",
           [](Simulator &self, int64_t x, int64_t y, const std::string &name) {
             return take(self.readSymbol(x, y, name));
           })
      .def("stop", [](Simulator &self) { check(self.stop()); })
      .def("warnings", [](Simulator &self) { return self.warnings().vec(); });
}
