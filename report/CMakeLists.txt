stencil_embed(page.css)
stencil_library(StencilReport
  SOURCES LeastArithmetic.cpp Bound.cpp Costs.cpp Drawings.cpp Prediction.cpp
          PrintHtml.cpp PrintJson.cpp PrintText.cpp Report.cpp Routines.cpp
          ScalarStatements.cpp Shapes.cpp Walker.cpp Wording.cpp
  LINK StencilLowering)
