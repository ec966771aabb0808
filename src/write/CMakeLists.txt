firth_layer(write ABOVE layout)
