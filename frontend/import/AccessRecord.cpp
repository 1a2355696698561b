// What the record of reads and writes decides: whether a copy can still stand
// in for a reference, and whether one pass over a loop was enough.
#include "frontend/import/ObjectStorage.h"

#include "frontend/host/HostView.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/ObjectTree.h"

using namespace clang;

namespace stencil::frontend {

Moment ObjectStorage::now() const {
  return {reads.size(), writes.size(), widened.size(), tree.all().size() + 1};
}

Address ObjectStorage::snapshot(QualType type, const void *origin, Value value,
                                Moment start) {
  Address address = temporary(type, origin, value);
  markAsSnapshot(*address.objects[0], start);
  return address;
}

void ObjectStorage::markAsSnapshot(Object &copy, Moment start) {
  Object::Snapshot record{.taken = now()};
  for (Object *read : readsSince(start)) {
    record.sources.insert(read);
    if (read->snapshot)
      record.sources.insert_range(read->snapshot->sources);
  }
  copy.snapshot = std::move(record);
}

void ObjectStorage::checkSnapshot(const Object &copy) {
  if (!copy.snapshot || context.isInPrologue)
    return;
  for (const Object *written : writesSince(copy.snapshot->taken))
    for (const Object *source : copy.snapshot->sources)
      host.assumeDistinct(*source, *written);
  for (Object *written : writesSince(copy.snapshot->taken))
    if (copy.snapshot->sources.contains(written)) {
      // The device cannot hold a reference that chooses among arrays' elements.
      if (llvm::none_of(copy.snapshot->sources, [](const Object *source) {
            return source->shape == Shape::Array;
          }))
        tree.identify(copy);
      context.refuse("a reference to one of several values is read after '" +
                         written->name + "' has changed",
                     "copy the value to a variable first, or pass it by value");
    }
}

bool ObjectStorage::holdsForNextIteration(Moment start) {
  // The next iteration reads these again, after all of the body's writes.
  for (const Object *read : readsSince(start))
    if (read->birth < start.firstId)
      checkSnapshot(*read);
  if (llvm::none_of(llvm::drop_begin(widened, start.widenings),
                    [&](unsigned birth) { return birth < start.firstId; }))
    return true;
  // What the body itself allocates is new each time, and must not pile up.
  for (const Object &object : tree.all())
    if (object.birth < start.firstId)
      for (const Object *array : object.targets.arrays)
        if (array->birth >= start.firstId)
          context.refuse("'" + object.name + "' outlives '" + array->name +
                             "', whose elements it is given",
                         "declare '" + array->name + "' before the region");
  for (Object &object : tree.all())
    object.latestIn = nullptr;
  return false;
}

} // namespace stencil::frontend
