// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph and its marks, as the state has them.
import {BoxSums, Graph} from './boxes.js';
import {CHOSEN_COLOUR, MATCH_COLOUR} from './colours.js';
import {comparison} from './data.js';
import {remembered} from './dom.js';
import {searchFrames} from './functions.js';
import {markFinder} from './marks.js';
import {currentSelection} from './selection.js';
import {frames, nrStacks, stacksOf} from './stacks.js';
import {state} from './state.js';

/**
 * @typedef {import('./boxes.js').Box} FlameBox
 * @typedef {import('./selection.js').Pair} Pair
 * @typedef {import('./selection.js').Selection} Selection
 * @typedef {import('./state.js').FunctionRef} FunctionRef
 * @typedef {ReturnType<flamesOfState>} Flames
 */

/** In pixels. */
const LEAST_BOX = 2;

const sideSums = (comparison ? [0, 1] : [0]).map(() => new BoxSums());
const [findMatches, findChosen] = [markFinder(), markFinder()];

const layOut = remembered(
	(/** @type {Selection} */ selection, /** @type {string} */ view, /** @type {number} */ pixels) => {
		const graph = new Graph(selection, JSON.parse(view), LEAST_BOX / pixels);

		sideSums.forEach((sums, side) =>
			sums.fill(graph.tree.order, graph.tree.root, selection.weights.sides[side], graph.stacks),
		);
		return graph;
	},
);

/** @param {FlameBox} box */
export const samplesOf = box => /** @type {Pair} */ (sideSums.map(sums => sums.of(box)));

const onlyFrame = remembered((/** @type {number} */ frame) => new Uint8Array(frames.length).fill(1, frame, frame + 1));

/**
 * @param {Graph} graph
 * @param {FunctionRef} chosen
 */
function markChosen(graph, {frame, domain}) {
	const {lo, hi} = stacksOf(domain);

	return findChosen(graph, onlyFrame(frame), lo, hi);
}

/**
 * The later of its marks is painted over the earlier.
 * @param {number} pixels its width
 */
export function flamesOfState(pixels) {
	const {inverted, root, zoom, width} = state;
	const graph = layOut(currentSelection(), JSON.stringify({inverted, root, zoom, width}), pixels);
	const matches = state.search ? findMatches(graph, searchFrames(state.search), 0, nrStacks) : null;
	const chosen = state.chosen && markChosen(graph, state.chosen);
	const marks = [
		...(matches ? [{...matches, colour: MATCH_COLOUR, kind: 'match'}] : []),
		...(chosen ? [{...chosen, colour: CHOSEN_COLOUR, kind: 'chosen'}] : []),
	];

	// A function that the graph has been brought to is easy to find.
	const isLookedFor = state.chosen !== null && !root && graph.zoomed.frame !== state.chosen.frame;

	return {graph, marks, isFaded: matches !== null || isLookedFor};
}
