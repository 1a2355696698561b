// Reads the command line of cslc.
#include "simulator/Simulator.h"

#include "simulator/image/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"

using namespace cslsim;

static int64_t readNumber(StringRef flag, StringRef text) {
  uint32_t number = 0;
  if (text.getAsInteger(10, number))
    fail({}, flag + " needs an unsigned integer, not '" + text + "'");
  return number;
}

static Size readPair(StringRef flag, StringRef text) {
  auto [width, height] = text.split(',');
  return {readNumber(flag, width), readNumber(flag, height)};
}

static void readBindings(StringRef flag, StringRef text,
                         std::map<std::string, int64_t> &bindings) {
  for (StringRef binding : llvm::split(text, ',')) {
    auto [name, value] = binding.split(':');
    if (name.empty())
      fail({}, flag + " needs pairs of the form name:value");
    bindings[name.str()] = readNumber(flag, value);
  }
}

static void readFlag(StringRef flag, StringRef value, CompileOptions &options) {
  if (flag == "--arch") {
    if (value != "wse2" && value != "wse3")
      fail({}, "--arch must be wse2 or wse3, not '" + value + "'");
    options.chip = value == "wse2" ? Arch::Wse2 : Arch::Wse3;
  } else if (flag == "--fabric-dims") {
    options.fabricDims = readPair(flag, value);
  } else if (flag == "--fabric-offsets") {
    options.fabricOffsets = readPair(flag, value);
  } else if (flag == "--params") {
    readBindings(flag, value, options.params);
  } else if (flag == "--colors") {
    readBindings(flag, value, options.colors);
  } else if (flag == "--channels") {
    options.channels = readNumber(flag, value);
  } else if (flag == "--width-west-buf") {
    options.westBuffer = readNumber(flag, value);
  } else if (flag == "--width-east-buf") {
    options.eastBuffer = readNumber(flag, value);
  } else if (flag == "--import-path") {
    options.importPaths.push_back(value.str());
  } else if (flag == "--max-inlined-iterations" ||
             flag == "--max-parallelism") {
    readNumber(flag, value);
  } else if (flag == "--fp16-format") {
    if (value != "f16")
      failNotModelled({}, "--fp16-format=" + value);
  } else {
    fail({}, "unknown flag " + flag);
  }
}

llvm::Expected<std::string>
cslsim::parseCompilerFlags(ArrayRef<std::string> arguments,
                           CompileOptions &options, std::string *outputDir) {
  // The defaults of cslc, which are not those of CompileOptions.
  options.chip = Arch::Wse2;
  options.memcpy = false;
  std::string layout;
  try {
    for (size_t index = 0; index < arguments.size(); ++index) {
      StringRef argument = arguments[index];
      auto [flag, value] = argument.split('=');
      if (!argument.starts_with("-")) {
        if (!layout.empty())
          fail({}, "expected one CSL file, got '" + layout + "' and '" +
                       argument + "'");
        layout = argument;
      } else if (argument == "--memcpy") {
        options.memcpy = true;
      } else if (argument != "--verbose") {
        if (flag == argument && ++index == arguments.size())
          fail({}, flag + " is unknown or needs a value");
        if (flag == argument)
          value = arguments[index];
        if (flag != "-o")
          readFlag(flag, value, options);
        else if (outputDir)
          *outputDir = value;
      }
    }
    if (layout.empty())
      fail({}, "no CSL file is given");
  } catch (const Failure &failure) {
    return llvm::createStringError(failure.message);
  }
  return layout;
}
