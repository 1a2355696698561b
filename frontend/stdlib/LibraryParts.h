// The library's models, for each other's use.
#ifndef STENCIL_FRONTEND_STDLIB_LIBRARYPARTS_H
#define STENCIL_FRONTEND_STDLIB_LIBRARYPARTS_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class Algorithms;
class Containers;
class Heap;
class Ownership;

struct LibraryParts {
  Containers &containers;
  Ownership &ownership;
  Algorithms &algorithms;
  Heap &heap;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_LIBRARYPARTS_H
