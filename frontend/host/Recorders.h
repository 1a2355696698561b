// Under STENCIL_CHECK the original code runs first. Calls after its host
// statements record what each would give to the device, which runs afterwards.
#ifndef STENCIL_FRONTEND_HOST_RECORDERS_H
#define STENCIL_FRONTEND_HOST_RECORDERS_H

#include "frontend/host/HostLinks.h"

namespace stencil::frontend {

/// Adds the insertions, or else says in the captures why there can be no check.
void insertRecorders(ArrayRef<const HostSite *> sites,
                     ArrayRef<SiteTraffic> traffic, HostLinks &links,
                     const ImportContext &context, Captures &captures);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_RECORDERS_H
