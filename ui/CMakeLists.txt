find_package(QCustomPlotQt6 REQUIRED)

espalier_library(ui ui
  PUBLIC espalier_sweep espalier_analysis espalier_exchange Qt6::Widgets
  PRIVATE Qt6::Svg QCustomPlotQt6::QCustomPlotQt6
  PRECOMPILE <QtWidgets> <nlohmann/json.hpp>)
set_target_properties(espalier_ui PROPERTIES AUTOMOC ON)
target_compile_definitions(espalier_ui PRIVATE QCUSTOMPLOT_USE_LIBRARY)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB files CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/examples/*.csv ${resources}/*.qss)
qt_add_resources(espalier_ui resources BASE ${resources} PREFIX / FILES ${files})

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*.png)
foreach(page README.md CHANGELOG.md LICENSE resources/examples/README.md)
  list(APPEND pages ${PROJECT_SOURCE_DIR}/${page})
endforeach()
qt_add_resources(espalier_ui manual BASE ${PROJECT_SOURCE_DIR} PREFIX /manual FILES ${pages})
