firth_layer(session ABOVE commands)
