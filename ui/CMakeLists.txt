# Each folder may include only those that it lists, which are above it.
find_package(QCustomPlotQt6 REQUIRED)

function(espalier_ui_library folder)
  list(TRANSFORM ARGN PREPEND espalier_ui_ OUTPUT_VARIABLE below)
  if(below)
    espalier_library(ui_${folder} ui/${folder} PUBLIC ${below} LIKE espalier_ui_common)
  else()
    espalier_library(ui_${folder} ui/${folder}
      PUBLIC espalier_sweep espalier_analysis espalier_exchange Qt6::Widgets Qt6::Svg QCustomPlotQt6::QCustomPlotQt6
      PRECOMPILE <QtWidgets>)
    target_compile_definitions(espalier_ui_${folder} PUBLIC QCUSTOMPLOT_USE_LIBRARY)
  endif()
  set_target_properties(espalier_ui_${folder} PROPERTIES AUTOMOC ON)
endfunction()

espalier_ui_library(common)
espalier_ui_library(document common)
espalier_ui_library(canvas document)
espalier_ui_library(plots document)
espalier_ui_library(runs document)
espalier_ui_library(tasks plots)
espalier_ui_library(data tasks)
espalier_ui_library(inspector canvas plots)
espalier_ui_library(builder inspector)
espalier_ui_library(results data runs)
espalier_ui_library(sweeps runs)
espalier_ui_library(training inspector results)
espalier_ui_library(shell builder sweeps training)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB files CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/examples/*.csv ${resources}/*.qss)
qt_add_resources(espalier_ui_shell resources BASE ${resources} PREFIX / FILES ${files})

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*.png)
foreach(page README.md CHANGELOG.md LICENSE resources/examples/README.md)
  list(APPEND pages ${PROJECT_SOURCE_DIR}/${page})
endforeach()
qt_add_resources(espalier_ui_shell manual BASE ${PROJECT_SOURCE_DIR} PREFIX /manual FILES ${pages})
