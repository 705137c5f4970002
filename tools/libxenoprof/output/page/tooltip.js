// SPDX-License-Identifier: GPL-2.0-or-later
// The one tooltip. It follows the pointer or the keyboard's cursor, and a screen reader reads it out.
import {byId} from './dom.js';

/** @typedef {import('./dom.js').Child} Child */

const TIP_MARGIN = 14;

/**
 * @param {Child[]} content
 * @param {{x: number, y: number}} near in the window
 */
export function showTooltip(content, {x, y}) {
	const tip = byId('tooltip');
	const {clientWidth, clientHeight} = document.documentElement;

	tip.replaceChildren(...content);
	tip.style.left = '0';
	tip.hidden = false;

	const {width, height} = tip.getBoundingClientRect();
	const fitsBelow = y + TIP_MARGIN + height <= clientHeight;

	tip.style.left = `${Math.max(0, Math.min(x + TIP_MARGIN, clientWidth - width - TIP_MARGIN))}px`;
	tip.style.top = `${fitsBelow ? y + TIP_MARGIN : Math.max(0, y - 2 * TIP_MARGIN - height)}px`;
}

export function hideTooltip() {
	byId('tooltip').hidden = true;
}
