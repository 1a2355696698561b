#include "runtime/Environment.h"

#include "runtime/Support.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>
#include <cstdlib>

using namespace llvm;

namespace stencil::runtime {

static std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

static Error readClientOptions(DeviceSettings &settings) {
  json::Object options;
  std::string list = variable("STENCIL_APPLIANCE");
  for (StringRef option : split(list, ',')) {
    auto [name, value] = option.split('=');
    name = name.trim();
    value = value.trim();
    int64_t amount = 0;
    if (name.empty() && value.empty())
      continue;
    if (name == "mgmt_namespace" && !value.empty() && json::isUTF8(value))
      options[name] = value;
    else if (is_contained({"disable_version_check", "simulator"}, name) &&
             is_contained({"0", "1"}, value))
      options[name] = value == "1";
    else if (is_contained({"resource_cpu", "resource_mem"}, name) &&
             to_integer(value, amount, 10) && amount > 0)
      options[name] = amount;
    else
      return failure("STENCIL_APPLIANCE has '{0}'; it must be a list, with "
                     "commas, of mgmt_namespace=NAME, disable_version_check=1, "
                     "resource_cpu=MILLICORES, resource_mem=BYTES and "
                     "simulator=1",
                     option);
  }
  settings.applianceSimulates = options.getBoolean("simulator").value_or(false);
  settings.clientOptions = formatv("{0}", json::Value(std::move(options)));
  return Error::success();
}

/// The entry for this process's MPI rank, which its launcher has put in the
/// environment.
static Expected<std::string> chooseAddress(StringRef list) {
  SmallVector<StringRef> addresses;
  list.split(addresses, ',');
  if (addresses.size() == 1)
    return list.trim().str();
  for (const char *name :
       {"PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    size_t rank = 0;
    if (!to_integer(variable(name), rank, 10))
      continue;
    if (rank >= addresses.size() || addresses[rank].trim().empty())
      return failure("STENCIL_CMADDR has no address for rank {0}; list one "
                     "for each rank",
                     rank);
    return addresses[rank].trim().str();
  }
  return failure("STENCIL_CMADDR lists several systems, but this process has "
                 "no MPI rank; start it with mpiexec or srun, or give one "
                 "address");
}

static Expected<DeviceSettings> readDeviceSettings() {
  DeviceSettings settings{.name = variable("STENCIL_DEVICE"),
                          .fabricDims = variable("STENCIL_FABRIC_DIMS")};
  if (Error error = chooseAddress(variable("STENCIL_CMADDR"))
                        .moveInto(settings.systemAddress))
    return error;
  if (settings.name.empty())
    settings.name = settings.systemAddress.empty() ? "sim" : "sdk";
  if (!is_contained({"sim", "sdk", "appliance", "host"}, settings.name))
    return failure("STENCIL_DEVICE is '{0}'; it must be sim, sdk, appliance or "
                   "host",
                   settings.name);

  auto [width, height] = StringRef(settings.fabricDims).split(',');
  unsigned side = 0;
  if (!settings.fabricDims.empty() &&
      !(to_integer(width, side, 10) && to_integer(height, side, 10)))
    return failure("STENCIL_FABRIC_DIMS is '{0}'; it must be a width and a "
                   "height, such as 762,1172",
                   settings.fabricDims);

  if (Error error = readClientOptions(settings))
    return error;
  return settings;
}

Expected<Environment> Environment::read() {
  Environment settings{.kernelFolder = variable("STENCIL_KERNEL_DIR"),
                       .reportFile = variable("STENCIL_REPORT")};
  if (Error error = readDeviceSettings().moveInto(settings.device))
    return error;

  std::string check = variable("STENCIL_CHECK");
  if (!is_contained({"", "0", "1"}, check))
    return failure("STENCIL_CHECK is '{0}'; it must be 0 or 1", check);
  settings.check = check == "1";

  std::string tolerance = variable("STENCIL_TOLERANCE");
  if (!tolerance.empty() &&
      (StringRef(tolerance).getAsDouble(settings.tolerance.emplace()) ||
       !std::isfinite(*settings.tolerance) || *settings.tolerance < 0))
    return failure("STENCIL_TOLERANCE is '{0}'; it must be a number such as "
                   "1e-4",
                   tolerance);
  return settings;
}

} // namespace stencil::runtime
