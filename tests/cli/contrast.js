// For page.py: the contrast of each text that is shown with what is behind it, as WCAG 2 defines that.
/* exported leastContrast */

function luminance(channels) {
	const [red, green, blue] = channels
		.map(value => value / 255)
		.map(value => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));

	return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const channelsOf = colour => colour.match(/[\d.]+/g).map(Number);

// A frame's colour is on the canvas below it.
function backgroundOf(node) {
	if (node.matches('.frame')) {
		const canvas = node.closest('.content').querySelector('canvas');

		return [
			...canvas
				.getContext('2d')
				.getImageData(node.offsetLeft + 9, node.offsetTop - canvas.offsetTop + 9, 1, 1).data,
		];
	}

	const colour = channelsOf(getComputedStyle(node).backgroundColor);

	return colour[3] === 0 ? backgroundOf(node.parentElement) : colour;
}

// Returns that, its text, and how many texts there are.
function leastContrast() {
	const hasText = node =>
		[...node.childNodes].some(child => child.nodeType === Node.TEXT_NODE && child.data.trim());
	const found = [...document.body.querySelectorAll('*')]
		.filter(node => node.checkVisibility() && hasText(node))
		.map(node => {
			const both = [channelsOf(getComputedStyle(node).color), backgroundOf(node)].map(
				colour => luminance(colour) + 0.05,
			);

			return [Math.max(...both) / Math.min(...both), node.textContent];
		});

	return [...found.sort((a, b) => a[0] - b[0])[0], found.length];
}
