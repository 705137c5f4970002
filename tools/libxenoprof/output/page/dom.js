// SPDX-License-Identifier: GPL-2.0-or-later
// Makes and finds elements. Names come from guests, so a string only ever becomes a text node.

/** @typedef {Node | string} Child */

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...children);
	return made;
}

/**
 * @param {string} key tells it from the others, so that it keeps the focus when it is drawn again
 * @param {Child} label
 * @param {() => void} action
 * @param {boolean} [isPressed] for one that stays down
 */
export function button(key, label, action, isPressed) {
	const made = element('button', '', label);

	made.dataset.key = key;
	made.onclick = action;
	if (isPressed !== undefined)
		made.setAttribute('aria-pressed', `${isPressed}`);
	return made;
}

/** @param {string} colour */
export function swatch(colour) {
	const made = element('span', 'swatch');

	made.style.background = colour;
	return made;
}

/**
 * The entries of a key of colours.
 * @param {{name: string, colour: string}[]} entries
 */
export const legend = entries => entries.map(({name, colour}) => element('span', '', swatch(colour), name));

/**
 * Give the host new children. If the focus was in it, that goes to the element of the same key, or else to the host.
 * @param {HTMLElement} host
 * @param {Child[]} children
 */
export function refill(host, children) {
	const active = document.activeElement;
	const hadFocus = active instanceof HTMLElement && active !== host && host.contains(active);

	host.replaceChildren(...children);
	if (!hadFocus)
		return;

	const heir = host.querySelector(`[data-key="${CSS.escape(active.dataset.key || '')}"]`);

	if (!heir)
		host.tabIndex = -1;
	(heir instanceof HTMLElement ? heir : host).focus({preventScroll: true});
}

/**
 * A function that does its work again only when an argument is another than last time.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} work
 * @returns {(...given: Arguments) => Result}
 */
export function remembered(work) {
	/** @type {{given: Arguments, result: Result} | null} */
	let last = null;

	return (...given) => {
		if (!last || last.given.some((value, i) => value !== given[i]))
			last = {given, result: work(...given)};
		return last.result;
	};
}

/**
 * The result is given all that the work depends on, and does it only if some of that has changed.
 * @param {() => void} work
 * @returns {(...causes: unknown[]) => void}
 */
export const onChange = work => remembered(work);
