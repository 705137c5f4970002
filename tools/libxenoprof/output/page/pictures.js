// SPDX-License-Identifier: GPL-2.0-or-later
// Makes the picture of a track, one pixel wide for each slice. Its parts may be too many to draw as rectangles.
import {resolveColour} from './colours.js';
import {element} from './dom.js';
import {nrSlices} from './time.js';
import {UNKNOWN_COLOUR} from './tracks.js';

/**
 * @typedef {import('./tracks.js').Kind} Kind
 * @typedef {import('./tracks.js').Track} Track
 */

/** @typedef {{canvas: HTMLCanvasElement, kinds: Set<Kind>}} Picture */

/** @type {WeakMap<Track, Picture>} */
let pictures = new WeakMap();
/** @type {Map<string, number>} by colour */
const knownPixels = new Map();

/** When the theme changes. */
export function forgetPictures() {
	pictures = new WeakMap();
	knownPixels.clear();
}

/**
 * @param {number} width
 * @param {number} height
 */
const newPen = (width, height) =>
	/** @type {CanvasRenderingContext2D} */ (
		Object.assign(element('canvas', ''), {width, height}).getContext('2d')
	);

/** A pen gives any colour back as #rrggbb. */
const colourReader = newPen(1, 1);

/**
 * What is unknown is left clear, for the hatching behind it.
 * @param {string} colour
 */
function pixelOf(colour) {
	if (!knownPixels.has(colour) && colour !== UNKNOWN_COLOUR) {
		colourReader.fillStyle = resolveColour(colour);

		const bytes = [1, 3, 5].map(at => parseInt(`${colourReader.fillStyle}`.slice(at, at + 2), 16));

		knownPixels.set(colour, new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0]);
	}
	return knownPixels.get(colour) || 0;
}

/**
 * @param {Track} track
 * @param {number} height
 */
function drawPicture(track, height) {
	const pen = newPen(nrSlices, height);
	const image = new ImageData(nrSlices, height);
	const pixels = new Uint32Array(image.data.buffer).fill(pixelOf('var(--idle)'));
	const kinds = new Set();

	for (let slice = 0; slice < nrSlices; slice++) {
		let [filled, y] = [0, 0];

		for (const {kind, share} of track.parts(slice)) {
			const pixel = pixelOf(kind.colour);

			kinds.add(kind);
			filled = Math.min(1, filled + share);
			for (; y < Math.round(filled * height); y++)
				pixels[(height - 1 - y) * nrSlices + slice] = pixel;
		}
	}
	pen.putImageData(image, 0, 0);
	return {canvas: pen.canvas, kinds};
}

/**
 * It is kept for as long as the track, which always has the same height.
 * @param {Track} track
 * @param {number} height
 */
export function pictureOf(track, height) {
	const picture = pictures.get(track) || drawPicture(track, height);

	pictures.set(track, picture);
	return picture;
}
