find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
firth_layer(sql ABOVE txn USES ICU::i18n ICU::uc OpenSSL::Crypto ZLIB::ZLIB)
