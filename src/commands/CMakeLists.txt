firth_layer(commands ABOVE engine)
