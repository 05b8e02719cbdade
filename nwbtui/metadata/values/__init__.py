"""One kind of value a module, from what people type to the form that NWB takes."""
