// Of all that a site touches, what the device holds too. That is known only
// when the whole region has been imported.
#ifndef STENCIL_FRONTEND_HOST_SITETRAFFIC_H
#define STENCIL_FRONTEND_HOST_SITETRAFFIC_H

#include "frontend/host/HostSite.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace stencil::frontend {

struct SiteTraffic {
  /// Numbers and pointers that the host is told before the site.
  llvm::SetVector<Object *> shared;
  /// Numbers that the device is told after it.
  llvm::SetVector<Object *> replies;
  /// What the kernel relies on, and the site is able to change.
  llvm::SetVector<Object *> watched;
  std::vector<HostSlice> slices;
  /// The host's own pointers, which may lead into the device's arrays; and
  /// whether it writes through each.
  llvm::MapVector<Object *, bool> aliases;
  bool isLogged = false;

  /// Whether what the device goes on to compute depends on the site.
  bool gives() const {
    return !replies.empty() || llvm::any_of(slices, [](const HostSlice &slice) {
      return slice.access != HostAccess::Read;
    });
  }
};

/// One for each site. Starts again if the import must allow for what it finds.
std::vector<SiteTraffic> findTraffic(ArrayRef<const HostSite *> sites,
                                     const ImportParts &parts);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SITETRAFFIC_H
