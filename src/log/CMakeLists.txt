firth_layer(log ABOVE protocol)
