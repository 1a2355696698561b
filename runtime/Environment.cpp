#include "runtime/Environment.h"

#include "runtime/Support.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <cstdlib>

using namespace llvm;

namespace stencil::runtime {

static std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

Expected<Environment> Environment::read() {
  Environment settings{.device = variable("STENCIL_DEVICE"),
                       .systemAddress = variable("STENCIL_CMADDR"),
                       .kernelFolder = variable("STENCIL_KERNEL_DIR"),
                       .reportFile = variable("STENCIL_REPORT"),
                       .fabricDims = variable("STENCIL_FABRIC_DIMS")};
  if (settings.device.empty())
    settings.device = settings.systemAddress.empty() ? "sim" : "sdk";
  if (!is_contained({"sim", "sdk", "appliance", "host"}, settings.device))
    return failure("STENCIL_DEVICE is '{0}'; it must be sim, sdk, appliance or "
                   "host",
                   settings.device);

  std::string check = variable("STENCIL_CHECK");
  if (!is_contained({"", "0", "1"}, check))
    return failure("STENCIL_CHECK is '{0}'; it must be 0 or 1", check);
  settings.check = check == "1";

  std::string tolerance = variable("STENCIL_TOLERANCE");
  if (!tolerance.empty() &&
      (StringRef(tolerance).getAsDouble(settings.tolerance) ||
       !std::isfinite(settings.tolerance) || settings.tolerance < 0))
    return failure("STENCIL_TOLERANCE is '{0}'; it must be a number such as "
                   "1e-4",
                   tolerance);

  auto [width, height] = StringRef(settings.fabricDims).split(',');
  unsigned side = 0;
  if (!settings.fabricDims.empty() &&
      !(to_integer(width, side, 10) && to_integer(height, side, 10)))
    return failure("STENCIL_FABRIC_DIMS is '{0}'; it must be a width and a "
                   "height, such as 762,1172",
                   settings.fabricDims);
  return settings;
}

} // namespace stencil::runtime
