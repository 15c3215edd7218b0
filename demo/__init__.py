"""`make demo`. `sample.ttf` is ZCOOL KuaiLe subset to 100 characters, under the licence in `OFL.txt`."""
