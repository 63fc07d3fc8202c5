def check_normalised(model):
    pass
