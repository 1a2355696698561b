// resources.csl: what the library's files must agree on for one kernel.
#include "backend/Text.h"
#include "dialects/csl/Routine.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stencil;
using llvm::formatv;

std::string stencil::arrayLiteralOf(ArrayRef<int64_t> values) {
  return formatv("[{0}]u16{{ {1} }", values.size(),
                 llvm::make_range(values.begin(), values.end()));
}

std::string stencil::printResources(csl::LayoutOp layout) {
  std::string text = formatv(
      R"(// What the kernel `{0}` takes of each PE. Printed by stencil-translate.

const width: u16 = {1};
const height: u16 = {2};
const is_sdk_1_4 = {3};
)",
      layout.getKernel(), layout.getWidth(), layout.getHeight(),
      layout.getSdk() == nameOf(Sdk::V1_4));
  for (const csl::Grant &grant : csl::grantResources(
           csl::servicesOf(layout->getParentOp()), layout.getChip())) {
    text += formatv("\nconst uses_{0} = {1};\n", grant.service, grant.isUsed);
    auto list = [&](StringRef resource, ArrayRef<int64_t> numbers) {
      if (!numbers.empty())
        text += formatv("const {0}_{1} = {2};\n", grant.service, resource,
                        arrayLiteralOf(numbers));
    };
    list("colors", grant.colours);
    list("input_queues", grant.inputQueues);
    list("output_queues", grant.outputQueues);
    list("microthreads", grant.microthreads);
    list("tasks", grant.tasks);
  }
  return text;
}
