firth_layer(layout ABOVE scan)
