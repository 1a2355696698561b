// layout.csl: the rectangle of PEs, their routes and what the host can reach.
#include "backend/Text.h"
#include "dialects/csl/Routine.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stencil;
using llvm::formatv;

std::string stencil::printLayout(csl::LayoutOp layout) {
  auto module = layout->getParentOfType<ModuleOp>();
  std::string exports;
  for (auto exported : module.getOps<csl::ExportOp>()) {
    auto global = module.lookupSymbol<memref::GlobalOp>(exported.getTarget());
    std::string parameters;
    if (auto function = module.lookupSymbol<func::FuncOp>(exported.getTarget()))
      parameters = llvm::join(
          llvm::map_range(function.getArgumentTypes(), typeNameOf), ", ");
    exports +=
        formatv("  @export_name(\"{0}\", {1});\n", exported.getHostName(),
                global ? "[*]" + typeNameOf(global.getType().getElementType()) +
                             ", true"
                       : "fn(" + parameters + ") void");
  }
  csl::Services services = csl::servicesOf(module);
  std::string routes = services[csl::Cross]
                           ? "        .turn = routes.turn_of(x, y),\n"
                             "        .parity = (x + y) % 2,\n      });\n"
                           : "      });\n";
  for (const csl::Grant &grant :
       csl::grantResources(services, layout.getChip()))
    if (grant.isUsed && !grant.colours.empty())
      routes += formatv("      routes.connect_{0}(x, y);\n", grant.service);
  return formatv(
      R"(// Places the kernel `{0}` on the wafer. Printed by stencil-translate.

// With --params=timed:1, the symbol `stopwatch` counts each PE's cycles.
param timed: u16 = 0;

const width: u16 = {1};
const height: u16 = {2};
// Where each run of PEs with the same loop bounds begins.
const x_starts = {3};
const y_starts = {4};

const memcpy = @import_module("<memcpy/get_params>", .{{ .width = width, .height = height });
const routes = @import_module("routes.csl");

layout {{
  @set_rectangle(width, height);
  for (@range(u16, width)) |x| {{
    const memcpy_params = memcpy.get_params(@as(i16, x));
    const class_x = routes.class_of(x_starts, x, {7});
    for (@range(u16, height)) |y| {{
      @set_tile_code(x, y, "pe.csl", .{{
        .memcpy_params = memcpy_params,
        .timed = timed != 0,
        .class_x = class_x,
        .class_y = routes.class_of(y_starts, y, {7}),
{5}    }
  }

{6}  if (timed != 0) {{
    @export_name("stopwatch", [*]u32, true);
  }
}
)",
      layout.getKernel(), layout.getWidth(), layout.getHeight(),
      arrayLiteralOf(layout.getXClasses()),
      arrayLiteralOf(layout.getYClasses()), routes, exports,
      services[csl::Channels] ? 2 : 1);
}
