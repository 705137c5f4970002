// SPDX-License-Identifier: GPL-2.0-or-later
// The colours of layers, domains and changes. Those that depend on the theme are variables of the style sheet.
import {pointsOf, verdictOf} from './change.js';
import {data} from './data.js';
import {LAYER} from './stacks.js';

/**
 * @typedef {import('./data.js').Domain} Domain
 * @typedef {import('./selection.js').Pair} Pair
 */

/** By layer. All are light, so that one dark text can be read on them in both themes. */
export const LAYER_COLOURS = ['#8fd19e', '#f5b971', '#86b7f2', '#e6e6e6', '#c5cad3', '#d9dde3'];
/** The same, beside something that is marked. */
export const FADED_COLOURS = ['#c3dcc9', '#e8d7c2', '#c0d3ec', '#e6e6e6', '#c5cad3', '#d9dde3'];
export const MATCH_COLOUR = '#ee82ee';
export const CHOSEN_COLOUR = '#ffc400';
export const CHANGE_COLOURS = {
	grew: 'hsl(4, 90%, 70%)',
	noise: LAYER_COLOURS[LAYER.process],
	shrank: 'hsl(212, 90%, 70%)',
};

/** The busiest domains get these, which are easy to tell apart, and from the layers. */
const DOMAIN_PALETTE = [
	'#5b63d3',
	'#d9538a',
	'#12a3a0',
	'#c9981a',
	'#9c6b4e',
	'#a96be0',
	'#5f9427',
	'#d9602b',
	'#2f8fd8',
	'#28766b',
];
const GOLDEN_ANGLE = 137.508;

/** @param {Domain} domain */
const busyOf = domain => (domain.user || 0) + (domain.kernel || 0) + (domain.xen || 0);

export const domainRanks = new Map(
	[...data.domains].sort((a, b) => busyOf(b) - busyOf(a)).map(({domain}, rank) => [domain, rank]),
);

/** @param {number} id */
export function domainColour(id) {
	const rank = domainRanks.get(id) || 0;

	return (
		DOMAIN_PALETTE[rank] ||
		`hsl(${((rank * GOLDEN_ANGLE) % 360).toFixed(1)}, 55%, ${42 + (rank % 3) * 11}%)`
	);
}

/**
 * The deeper, the more of its share it has gained or lost.
 * @param {Pair} samples
 * @param {Pair} wholes
 */
export function changeColour(samples, wholes) {
	if (verdictOf(samples, wholes) === 'noise')
		return CHANGE_COLOURS.noise;

	const change = pointsOf(samples[0], samples[1], wholes) / 100;
	const part = Math.abs(change) / Math.max(samples[0] / wholes[0], samples[1] / wholes[1]);

	return `hsl(${change > 0 ? 4 : 212}, 90%, ${Math.round(88 - 20 * part)}%)`;
}

/**
 * For a canvas, which knows no variables.
 * @param {string} colour
 */
export function resolveColour(colour) {
	const variable = /^var\((.*)\)$/.exec(colour);

	return variable ? getComputedStyle(document.documentElement).getPropertyValue(variable[1]).trim() : colour;
}
