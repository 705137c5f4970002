// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the views of the page a few at a time, and those on the screen first, so that a click is answered at once.
import {byId} from './dom.js';

/** @typedef {{id: string, draw: () => void}} View its card, and what brings that up to date */

/** After so much work the browser gets to paint, and to take input. */
const STEP_MS = 10;

/** @type {View[]} */
let waitingViews = [];
let isStepDue = false;

/** @param {View} view */
function isOnScreen({id}) {
	const {top, bottom} = byId(id).getBoundingClientRect();

	return bottom > 0 && top < innerHeight;
}

function drawStep() {
	const start = performance.now();

	while (waitingViews.length && performance.now() - start < STEP_MS)
		waitingViews.splice(0, 1)[0].draw();
	document.body.setAttribute('aria-busy', `${waitingViews.length > 0}`);
	if (!waitingViews.length || isStepDue)
		return;
	isStepDue = true;
	requestAnimationFrame(() =>
		setTimeout(() => {
			isStepDue = false;
			drawStep();
		}),
	);
}

/**
 * They take the place of any that are still waiting.
 * @param {View[]} views
 */
export function drawInSteps(views) {
	const onScreen = views.filter(isOnScreen);

	waitingViews = [...onScreen, ...views.filter(view => !onScreen.includes(view))];
	drawStep();
}
