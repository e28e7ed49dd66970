import { render } from 'preact';
import { App } from './app.jsx';

document.body.replaceChildren();
render(<App />, document.body);
