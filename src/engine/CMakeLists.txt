firth_layer(engine ABOVE sql USES ${CMAKE_DL_LIBS})
