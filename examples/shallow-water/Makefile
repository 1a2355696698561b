SOURCES = main.c dynamics.c io.c
CFLAGS = -O2

native: $(SOURCES) model.h
	$(CC) $(CFLAGS) $(SOURCES) -o $@ -lm

wafer: $(SOURCES) model.h
	stencil-translate $(SOURCES) -o out --bind-at-launch --demote-double -- $(CFLAGS)
	$(CC) $(CFLAGS) $(SOURCES:%.c=out/%.host.c) -o $@ -lm $$(pkg-config --cflags --libs stencil-runtime)
