// kernel.json; see docs/kernel-format.md.
#include "backend/Text.h"
#include "dialects/System.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace stencil;
using llvm::formatv;
namespace json = llvm::json;

static json::Value toJson(Attribute value) {
  return TypeSwitch<Attribute, json::Value>(value)
      .Case([](BoolAttr truth) { return truth.getValue(); })
      .Case([](IntegerAttr number) { return number.getValue().getSExtValue(); })
      .Case([](StringAttr text) {
        return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
      })
      .Case([](DenseI64ArrayAttr numbers) {
        return json::Array(numbers.asArrayRef());
      })
      .Case([](ArrayAttr items) {
        return json::Array(llvm::map_range(items, toJson));
      })
      .Case([](DictionaryAttr members) {
        json::Object object;
        for (NamedAttribute member : members)
          object[member.getName().strref()] = toJson(member.getValue());
        return object;
      })
      .Default([](Attribute) { return nullptr; });
}

/// More than the turns that all the loops of layout.csl take. cslc's own limit
/// on them is not published.
static uint64_t layoutIterationsOf(csl::LayoutOp layout) {
  constexpr uint64_t kLeast = 1000000;
  return kLeast +
         layout.getWidth() * (layout.getHeight() + 1) *
             (layout.getXClasses().size() + layout.getYClasses().size());
}

/// The oldest that can describe the kernel.
static int formatOf(DictionaryAttr manifest) {
  auto needsThird = [](DictionaryAttr object) {
    return object.contains("statements") || object.contains("pitch") ||
                   object.contains("folded") || object.contains("low") ||
                   object.contains("lists")
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (manifest.walk(needsThird).wasInterrupted())
    return 3;
  for (StringRef key : {"inputs", "outputs"})
    if (auto scalars = manifest.getAs<ArrayAttr>(key))
      for (Attribute each : scalars)
        if (auto scalar = dyn_cast<DictionaryAttr>(each);
            scalar && (scalar.contains("formula") || scalar.contains("words")))
          return 2;
  return 1;
}

std::string stencil::printManifest(csl::LayoutOp layout) {
  json::Value manifest = toJson(layout.getManifest());
  json::Object &members = *manifest.getAsObject();
  members["format"] = formatOf(layout.getManifest());
  members["name"] = layout.getKernel();
  members["target"] = layout.getTarget();
  members["sdk"] = layout.getSdk();
  members["width"] = layout.getWidth();
  members["height"] = layout.getHeight();
  members["entry"] = csl::kEntry;
  // memcpy needs a border of 4 columns to the west, 3 to the east and 1 row.
  members["cslc"] = {
      "cslc",
      "layout.csl",
      ("--arch=" + layout.getTarget()).str(),
      formatv("--fabric-dims={0},{1}", layout.getWidth() + 7,
              layout.getHeight() + 2),
      "--fabric-offsets=4,1",
      "--memcpy",
      formatv("--channels={0}",
              std::min<uint64_t>(layout.getHeight(), kHostChannels)),
      formatv("--max-inlined-iterations={0}", layoutIterationsOf(layout)),
      "-o",
      "out"};
  return formatv("{0:2}\n", manifest);
}
