namespace shapes {
struct Circle {
	__attribute__((noinline)) static void spin(long turns)
	{
		while (turns--) __asm__ volatile("");
	}
};
}

static void in_rust(long turns) __asm__("_RNvCs1234_4mine4spin") __attribute__((noinline));
static void in_rust(long turns)
{
	while (turns--) __asm__ volatile("");
}

int main()
{
	shapes::Circle::spin(TURNS);
	in_rust(TURNS / 2);
}
