"""The rater bootstrap: how small a panel would have done?"""
