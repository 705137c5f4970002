// SPDX-License-Identifier: GPL-2.0-or-later
// Paints the boxes of a flame graph, and their marks.
import {ALL_FRAMES, THIN_FRAMES} from './boxes.js';
import {changeColour, FADED_COLOURS, LAYER_COLOURS, resolveColour} from './colours.js';
import {comparison} from './data.js';
import {element} from './dom.js';
import {samplesOf} from './flames.js';
import {placed} from './rows.js';
import {frames, LAYER} from './stacks.js';

/**
 * @typedef {import('./boxes.js').Box} FlameBox
 * @typedef {import('./flames.js').Flames} Flames
 */

export const FLAME_PITCH = 19;
/** In pixels: of a box that gets a label, and of the mark of frames that are too thin to draw. */
const [LEAST_LABEL, LEAST_MARK] = [26, 3];

/** @param {FlameBox} box */
export function boxName({frame}) {
	if (frame < 0)
		return frame === ALL_FRAMES ? 'all' : 'Frames that are too thin to draw';
	return frames[frame].name;
}

/**
 * @param {Flames} shown
 * @param {FlameBox} box
 */
function plainColour({graph, isFaded}, box) {
	if (comparison)
		return changeColour(samplesOf(box), graph.selection.sums);
	return (isFaded ? FADED_COLOURS : LAYER_COLOURS)[box.frame < 0 ? LAYER.domain : frames[box.frame].layer];
}

/**
 * A box of thin frames is half as high, and each mark in it is as wide as its samples, but wide enough to see.
 * @param {CanvasRenderingContext2D} pen
 * @param {Flames} shown
 * @param {FlameBox[]} level
 * @param {number} pixels
 */
function paintThin(pen, {marks}, level, pixels) {
	const thin = level.filter(({frame}) => frame === THIN_FRAMES);
	const top = level[0].depth * FLAME_PITCH;

	pen.fillStyle = resolveColour('var(--others)');
	for (const box of thin)
		pen.fillRect(box.left * pixels, top, box.width * pixels, FLAME_PITCH / 2);
	for (const {hidden, colour} of marks)
		for (const box of thin.filter(each => hidden.has(each))) {
			const width = Math.max(LEAST_MARK, (hidden.get(box) || 0) * pixels);
			const left = Math.min(box.left * pixels, pixels - width);

			pen.fillStyle = colour;
			pen.fillRect(left, top, width, FLAME_PITCH - 1);
			pen.strokeRect(left, top + 0.5, width, FLAME_PITCH - 2);
		}
}

/**
 * Returns their labels.
 * @param {CanvasRenderingContext2D} pen
 * @param {Flames} shown
 * @param {FlameBox[][]} levels
 * @param {number} pixels
 */
export function paintLevels(pen, shown, levels, pixels) {
	const labels = [];

	pen.strokeStyle = '#141a22';
	for (const level of levels) {
		for (const box of level.filter(({frame}) => frame !== THIN_FRAMES)) {
			const mark = shown.marks.filter(({boxes}) => boxes.has(box)).pop();
			const [left, top, width] = [box.left * pixels, box.depth * FLAME_PITCH, box.width * pixels - 1];

			// In a diff, a marked box keeps its colour within a border.
			pen.fillStyle = mark ? mark.colour : plainColour(shown, box);
			pen.fillRect(left, top, width, FLAME_PITCH - 1);
			if (mark && comparison && width > 8) {
				pen.fillStyle = plainColour(shown, box);
				pen.fillRect(left + 3, top + 3, width - 6, FLAME_PITCH - 7);
			}
			if (mark)
				pen.strokeRect(left, top + 0.5, width, FLAME_PITCH - 2);
			if (width >= LEAST_LABEL) {
				const isOuter = box.depth < shown.graph.zoomed.depth;
				const kind = `frame ${mark ? mark.kind : ''} ${isOuter ? 'outer' : ''}`;

				labels.push(
					placed(element('div', kind, boxName(box)), left, top, width, FLAME_PITCH - 1),
				);
			}
		}
		paintThin(pen, shown, level, pixels);
	}
	return labels;
}
