/* What the operators that stencil_devito.py marks include. */
#ifndef STENCIL_DEVITO_H
#define STENCIL_DEVITO_H

#include <setjmp.h>

#ifdef __cplusplus
extern "C" {
#endif
jmp_buf *__stencil_catch_failure(void);
int __stencil_has_failed(void);
#ifdef __cplusplus
}
#endif

/* A launch that fails skips the rest of the block, and every later one, in
   place of ending the interpreter. */
#define STENCIL_TRY                                                            \
  if (!__stencil_has_failed())                                                 \
    if (setjmp(*__stencil_catch_failure()) == 0)

#endif /* STENCIL_DEVITO_H */
