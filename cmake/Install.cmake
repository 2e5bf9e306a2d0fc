# What is installed where, and the Debian packages made of that.

include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(data ${CMAKE_INSTALL_DATADIR})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)

# Always in bin and lib/espalier, since the programs find the modules from their own folder.
install(TARGETS espalier-cli DESTINATION bin)
if(TARGET espalier-mpi)
  install(TARGETS espalier-mpi DESTINATION lib/espalier)
endif()
install(FILES ${packaging}/espalier-cli.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY resources/examples DESTINATION ${data}/espalier)
install(DIRECTORY docs DESTINATION ${data}/doc/espalier)
install(FILES README.md CHANGELOG.md LICENSE ${packaging}/copyright DESTINATION ${data}/doc/espalier)
if(ESPALIER_WINDOW)
  install(TARGETS espalier DESTINATION bin)
  install(FILES ${packaging}/espalier.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${packaging}/espalier.desktop DESTINATION ${data}/applications)
  install(FILES ${packaging}/espalier.xml DESTINATION ${data}/mime/packages)
  install(FILES ${packaging}/espalier.metainfo.xml DESTINATION ${data}/metainfo)
  install(FILES resources/icons/espalier.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
endif()
set(CPACK_COMPONENTS_ALL programs)
if(ESPALIER_HAS_CUDA)
  install(TARGETS espalier-cuda DESTINATION lib/espalier COMPONENT cuda)
  list(APPEND CPACK_COMPONENTS_ALL cuda)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Espalier project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for neural networks")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME espalier)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
  "Draws, trains, judges and exports networks for tables and pictures, in a window\nor on the command line.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
# Qt loads these at run time, so no scan of the programs finds them.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS "qt6-image-formats-plugins, qt6-qpa-plugins")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS "fonts-inter, gstreamer1.0-plugins-good, dataset-fashion-mnist")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS "espalier-cuda, openmpi-bin")

# NVIDIA's libraries come from many sources under many names, so they are no dependency.
set(CPACK_DEBIAN_CUDA_PACKAGE_NAME espalier-cuda)
set(CPACK_DEBIAN_CUDA_DESCRIPTION
  "Lets Espalier train on NVIDIA GPUs. It needs NVIDIA's driver, and cuBLAS and\nNVRTC of CUDA ${CUDAToolkit_VERSION_MAJOR}.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "espalier (= ${PROJECT_VERSION})")
include(CPack)
