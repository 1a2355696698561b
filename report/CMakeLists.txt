stencil_embed(page.css)
stencil_library(StencilReport
  SOURCES Bound.cpp Chains.cpp Cliffs.cpp Drawings.cpp LeastArithmetic.cpp LeastSums.cpp
          PrintHtml.cpp PrintJson.cpp PrintText.cpp RepeatedWork.cpp Report.cpp RunCost.cpp
          ScalarStatements.cpp Shapes.cpp Wording.cpp
  LINK StencilModel)
